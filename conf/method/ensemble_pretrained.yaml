defaults: [ensemble, _self_]
name: ensemble_pretrained
members: [morphnet_long, timm, morphometry_plus]  # timm downloads its weights once
