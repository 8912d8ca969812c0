name: smote
size: largest  # every class grows to the largest
neighbours: 5
