name: ensemble
_target_: benchmark.methods.ensemble.Ensemble
_recursive_: false
members: [morphnet, morphometry_plus]
specs: ${method_configs:${.members}}
