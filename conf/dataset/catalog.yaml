name: catalog
path: ???  # a table, or a folder of class folders
# The table's own names for our columns, where they differ.
columns: {id: null, image: null, label: null, K: null, petro_r50: null, seeing: null, group: null, ra: null,
          dec: null, C: null, A: null, S: null, G2: null, H: null}
band_names: null  # the planes of FITS files, bluest first, such as [g,r,i]
bands: null  # the bands that methods may see, such as [r]
stamp_size: null  # cut stamps of this many pixels about ra, dec
skip_unreadable: false
