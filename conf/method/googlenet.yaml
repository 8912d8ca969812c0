name: googlenet
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.pixels.Pixels
  size: ${..classifier.architecture.size}
  radii: 3.4
classifier:
  _target_: benchmark.methods.network.Network
  architecture:
    _target_: benchmark.networks.googlenet.GoogLeNet
    size: ${by_budget:16,32,48}  # the network's original input is 224
  recipe:
    _target_: benchmark.networks.recipe.Recipe
    epochs: ${by_budget:0.4,6,10}
    adapt: true
    batch_size: null
    learning_rate: 0.001
    filter_rate: 0
    weight_decay: 0.05
    label_smoothing: 0.05
    patience: 4
    max_seconds: null
    augmentation: {_target_: benchmark.networks.augmentation.Augmentation, degrees: 8}
  symmetries: 1
