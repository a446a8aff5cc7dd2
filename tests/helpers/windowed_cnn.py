"""The paper's network as it describes it: padded `conv1d` layers on one window at a time."""

import torch
from torch import nn


def windowed_network(layers, dilations):
    """`layers` are (tap × output × input, bias) pairs. Takes window × 1 × day."""
    modules = []
    for (weight, bias), dilation in zip(layers, [*dilations, None], strict=True):
        taps, outputs, inputs = weight.shape
        conv = nn.utils.skip_init(nn.Conv1d, inputs, outputs, taps, dilation=dilation or 1)
        conv.weight.data = torch.as_tensor(weight).permute(1, 2, 0).contiguous().clone()
        conv.bias.data = torch.as_tensor(bias).clone()
        modules += [nn.ConstantPad1d((dilation, 0), 0), conv, nn.ReLU()] if dilation else [conv]
    return nn.Sequential(*modules)


def layers_of(stack, network=0):
    return [(weight[:, network], bias[network]) for weight, bias in stack.layers]
