name: undersample
