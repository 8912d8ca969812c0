# ResNet-18 from random weights, trained as googlenet is, so that only the architecture differs.
defaults: [googlenet, _self_]
name: resnet
classifier:
  architecture:
    _target_: benchmark.networks.encoders.TimmEncoder
    name: resnet18
    pretrained: false
    stages: ${by_budget:2,null,null}
