"""The squared error's gradient for a `CausalStack`, without autograd.

For a few hundred weights, most of autograd's time goes on its graph and on the zero-filled copies
that undo each slice. Here every buffer and view is made once, and a step is arithmetic alone.
"""

import torch
from torch import Tensor

from volcore.models.cnn.segments import Minibatch
from volcore.models.cnn.stack import CausalStack
from volcore.models.nets.causal import Layer

_relu_backward = torch.ops.aten.threshold_backward.grad_input


class Backpropagation:
    """For steps of `days` × `segments` windows."""

    def __init__(self, stack: CausalStack, days: int, segments: int) -> None:
        networks, reach = len(stack.layers[0][1]), sum(stack.dilations)
        self._inputs = stack.weights.new_empty(networks, 1, days + reach, segments)
        self._layers: list[_Buffers] = []
        signal, error = self._inputs.flatten(2), None
        lags = [dilation * segments for dilation in [*stack.dilations, 0]]
        for layer, gradient, lag in zip(stack.layers, stack.gradients, lags, strict=True):
            self._layers.append(_Buffers(layer, gradient, lag, signal, error))
            signal, error = self._layers[-1].outputs, self._layers[-1].error
        self._outputs = signal.unflatten(2, (days, segments))
        self._error = self._layers[-1].error.view_as(self._outputs)
        self._scale = 2 / self._outputs[0].numel()

    def run(self, batch: Minibatch) -> None:
        """Set the gradient of each network's masked squared error, averaged over the batch."""
        *hidden, output = self._layers
        self._inputs.copy_(batch.inputs)
        for layer in hidden:
            layer.forward().relu_()
        output.forward()
        torch.sub(self._outputs, batch.labels, out=self._error).mul_(batch.mask).mul_(self._scale)
        output.backward()
        for layer in reversed(hidden):
            _relu_backward(layer.error, layer.outputs, 0, grad_input=layer.error)
            layer.backward()


class _Buffers:
    """Of a layer. `error` is the loss's derivative by `outputs`, and `input_error` by `inputs`."""

    def __init__(
        self, layer: Layer, gradient: Layer, lag: int, inputs: Tensor, input_error: Tensor | None
    ) -> None:
        weight, bias = layer
        taps, networks, channels, _ = weight.shape
        starts = [tap * lag for tap in range(taps)]
        length = inputs.shape[2] - starts[-1]
        lagged = [inputs.narrow(2, start, length) for start in starts]
        self.outputs, self.error = inputs.new_empty(2, networks, channels, length)
        self._bias, self._bias_gradient = bias[..., None], gradient[1][..., None]
        self._products = list(zip(weight, lagged, strict=True))
        self._weight_gradients = list(zip((x.mT for x in lagged), gradient[0], strict=True))
        self._input_error = input_error
        if input_error is not None:
            self._share = inputs.new_empty(lagged[0].shape)
            spans = [input_error.narrow(2, start, length) for start in starts]
            self._shares = list(zip(weight.mT, spans, strict=True))

    def forward(self) -> Tensor:
        self.outputs.copy_(self._bias)
        for weight, lagged in self._products:
            self.outputs.baddbmm_(weight, lagged)
        return self.outputs

    def backward(self) -> None:
        torch.sum(self.error, 2, keepdim=True, out=self._bias_gradient)
        for lagged, gradient in self._weight_gradients:
            torch.bmm(self.error, lagged, out=gradient)
        if self._input_error is not None:
            self._input_error.zero_()
            for weight, span in self._shares:  # a product into a strided span would be slower
                span.add_(torch.bmm(weight, self.error, out=self._share))
