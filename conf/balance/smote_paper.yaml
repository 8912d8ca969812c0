# Barchi et al., section 6.2: every class gets the smaller of the ellipticals' count and twice the smallest class's.
defaults: [smote, _self_]
size: paper
