"""The dataflow runtime. It knows nothing about segmentation."""
