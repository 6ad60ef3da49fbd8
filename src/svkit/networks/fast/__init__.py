"""CAM++, built again from its weights as a graph of 8-bit operations."""
