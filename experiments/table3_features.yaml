# @package _global_
# Table 3's tree, SVM and MLP columns, from the authors' own measurements.
defaults:
  - config
  - override dataset: barchi_features
  - _self_

experiment_name: table3_features

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      k_min: 5,10,20
      method: cymorph_dt,cymorph_svm,cymorph_mlp
