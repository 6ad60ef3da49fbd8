"""Pretrained speaker networks, run by ONNX Runtime: a signal goes in and a vector comes out."""

import os

# Both libraries report on their use unless these are set before they are imported. Only this package imports them,
# so a cluster's worker comes by here first too.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
