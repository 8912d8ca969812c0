defaults: [catalog, _self_]
name: gz1
path: null
