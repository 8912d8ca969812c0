defaults: [catalog, _self_]
name: galaxy10_sdss
path: null
