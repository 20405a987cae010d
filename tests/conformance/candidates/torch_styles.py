"""Correct metrics as people write them for torch. Only a child process imports this file."""

import torch
from torch import nn
from torch.nn import functional


def mean_iou(pred, target, n_classes=12):
    pred, target, ious = pred.view(-1), target.view(-1), []
    for cls in range(n_classes):
        inter = (pred == cls)[target == cls].long().sum().item()
        union = (pred == cls).long().sum().item() + (target == cls).long().sum().item() - inter
        ious.append(inter / union if union else float("nan"))
    return torch.tensor(ious).nanmean()


@torch.no_grad()
def from_logits(logits, masks):
    return mean_iou(functional.softmax(logits, dim=1).argmax(dim=1).contiguous(), masks, logits.size(1))


def sigmoid_iou(outputs, labels, smooth=1e-6):
    outputs, labels = (outputs.sigmoid() >= 0.5).squeeze(1), labels.squeeze(1).bool()
    inter, union = (outputs & labels).float().sum((1, 2)), (outputs | labels).float().sum((1, 2))
    return ((inter + smooth) / (union + smooth)).mean()


def one_hot_dice(y_pred, y):
    inter = torch.einsum("nchw,nchw->c", y_pred.double(), y.double())
    return 2 * inter / (y_pred.sum(dim=(0, 2, 3)) + y.sum(dim=(0, 2, 3)))


class DiceLoss(nn.Module):
    def __init__(self, smooth=1.0):
        super().__init__()
        self.smooth = smooth

    def forward(self, inputs, targets):
        inputs, targets = torch.sigmoid(inputs).reshape(-1), targets.reshape(-1)
        return 1 - (2 * (inputs * targets).sum() + self.smooth) / (inputs.sum() + targets.sum() + self.smooth)


class ConfusionMatrix:
    def __init__(self, num_classes, device):
        self.mat = torch.zeros((num_classes, num_classes), dtype=torch.int64, device=device)

    def update(self, a, b):
        n = len(self.mat)
        k = (a >= 0) & (a < n)
        self.mat += torch.bincount(n * a[k].to(torch.int64) + b[k], minlength=n**2).reshape(n, n)

    def reset(self):
        self.mat.zero_()

    def compute(self):
        h = self.mat.double()
        return h.diag().sum() / h.sum(), h.diag() / h.sum(1), h.diag() / (h.sum(1) + h.sum(0) - h.diag())


def loss(output, target, weight=None, ignore_index=-100):
    return functional.cross_entropy(output, target, weight, ignore_index=ignore_index)


def squeezed_iou(outputs, labels):
    outputs, labels = outputs[:, 0].squeeze(1).bool(), labels[:, 0].squeeze(1).bool()
    shared, either = (outputs & labels).float().sum((1, 2)), (outputs | labels).float().sum((1, 2))
    return ((shared + 1e-6) / (either + 1e-6)).mean()


class CountingLoss(torch.nn.Module):
    def forward(self, inputs, targets):
        return (inputs != targets).sum()
