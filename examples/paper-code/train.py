from utils.metrics import batch_miou


def validate(model, loader):
    for images, label in loader:
        pred = model(images).argmax(1).numpy()
        overlap = ((pred == label) & (label > 0)).sum()
        dice = 2 * overlap / ((pred > 0).sum() + (label > 0).sum())
        print(f"mIoU {batch_miou(label, pred, 19):.3f}, Dice {dice:.3f}")
