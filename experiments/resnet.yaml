# @package _global_
# Barchi et al.'s choice of network: GoogLeNet against a ResNet, both from scratch.
defaults:
  - config
  - override dataset: gz1
  - override split: cv
  - _self_

experiment_name: resnet
k_min: 5

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: googlenet,resnet
