"""Medical formats, with their geometry."""
