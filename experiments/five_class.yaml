# @package _global_
# Zhu et al.'s five-class benchmark.
defaults:
  - config
  - override dataset: gz2_five
  - _self_

experiment_name: five_class

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      method: graph_clustering,morphometry_plus,morphnet,morphnet_long,timm,ensemble_pretrained
