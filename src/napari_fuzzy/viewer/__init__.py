"""The only code that imports napari or Qt."""
