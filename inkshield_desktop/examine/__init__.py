"""The workspace that checks who wrote a piece of pen ink."""
