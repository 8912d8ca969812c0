import torch
from torchvision import models
from torchvision.models.googlenet import Inception as StockInception

from benchmark.networks.googlenet import GoogLeNet, Inception, pooled_by_products
from benchmark.networks.hardware import repeatable


def test_it_has_torchvisions_number_of_weights():
    modules = GoogLeNet(224).build(3, 2), models.GoogLeNet(2, init_weights=False)
    ours, stock = (sum(weight.numel() for weight in module.parameters()) for module in modules)
    assert ours == stock


def test_the_merged_block_computes_what_torchvisions_does():
    widths = (6, 4, 5, 7, 2, 3, 8)
    with repeatable():
        stock, ours, features = StockInception(*widths), Inception(*widths), torch.randn(4, 6, 5, 5)
    entries = stock.branch1, stock.branch2[0], stock.branch3[0]
    ours.entry.conv.weight.data = torch.cat([entry.conv.weight for entry in entries])
    ours.wide, ours.narrow, ours.pooled = stock.branch2[1], stock.branch3[1], stock.branch4[1]
    torch.testing.assert_close(ours(features), stock(features))


def test_the_pooling_for_gpus_is_the_usual_one():
    for side in (1, 3, 4, 14):
        maps = torch.arange(6.0 * side * (side + 1)).reshape(2, 3, side, side + 1).sin()
        torch.testing.assert_close(pooled_by_products(maps), torch.nn.functional.adaptive_avg_pool2d(maps, 4))
