# Barchi et al., section 6.2: every class gets the smaller of the ellipticals' count and twice the smallest class's.
name: smote_paper
strategy: smote
size: paper
neighbours: 5
