name: morphnet
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.pixels.Pixels
  size: ${by_budget:24,48,64}
  radii: 3.4
  fovea: 0.3
classifier:
  _target_: benchmark.methods.network.Network
  architecture:
    _target_: benchmark.networks.morphnet.MorphNet
    size: ${by_budget:16,40,64}
    widths: ${by_budget:[16,32,32],[24,48,96,128],[24,48,96,128]}
    dropout: 0.2
  recipe:
    _target_: benchmark.networks.recipe.Recipe
    epochs: ${by_budget:3,8,14}
    adapt: true
    batch_size: null
    learning_rate: 0.001
    filter_rate: 0.05
    weight_decay: 0.05
    label_smoothing: 0.05
    patience: null
    max_seconds: null
    augmentation: {_target_: benchmark.networks.augmentation.Augmentation, degrees: 8}
  symmetries: 2
