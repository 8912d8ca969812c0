defaults: [catalog, _self_]
name: barchi_features
path: null
