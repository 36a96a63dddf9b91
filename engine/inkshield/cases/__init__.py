"""Casework: exhibits, findings, and what a report says of them."""
