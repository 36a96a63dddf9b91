"""What a case report says, as HTML. The window sets it in pages."""
