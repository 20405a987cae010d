from pathlib import Path

import numpy as np
from PIL import Image
from utils.metrics import mean_iou

truth = np.stack([Image.open(path) for path in sorted(Path("truth").glob("*.png"))])
pred = np.stack([Image.open(path) for path in sorted(Path("pred").glob("*.png"))])
print(f"mIoU {100 * mean_iou(truth, pred, 19):.1f}")
