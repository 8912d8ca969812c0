name: as_labelled
