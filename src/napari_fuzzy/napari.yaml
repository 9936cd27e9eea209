name: napari-fuzzy
display_name: Fuzzy Segmentation
