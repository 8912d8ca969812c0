name: morphometry_plus
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.physical_features.MorphometryPlus
  settings: {_target_: benchmark.morphometry.settings.Settings, picture_noise: 2.0}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator:
    _target_: benchmark.methods.blend.Blend
    iterations: ${by_budget:8,60,150}
  importances: true
