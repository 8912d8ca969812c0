name: colour_only
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.physical_features.ColourOnly
  settings: {_target_: benchmark.morphometry.settings.Settings, picture_noise: 2.0}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator: {_target_: benchmark.methods.svm.RbfSvm, C: 3, gamma: 0.3}
  calibrate: true
