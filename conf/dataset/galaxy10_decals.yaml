defaults: [catalog, _self_]
name: galaxy10_decals
path: null
