# @package _global_
# What colour adds: the r band alone against all bands.
defaults:
  - config
  - override dataset: gz1
  - override split: cv
  - _self_

experiment_name: bands
k_min: 5

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.bands: '[r],[g,r,i]'
      method: colour_only,cymorph_svm,morphometry_plus,graph_clustering,morphnet
