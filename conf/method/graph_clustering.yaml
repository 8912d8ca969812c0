# The choices of the authors' code, with label-free improvements; see docs/clustering.md.
name: graph_clustering
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.graph_clustering.PatchHistograms
  patches:
    _target_: benchmark.methods.galaxy_patches.GalaxyPatches
    side: 8
    threshold: 3.0
    max_patches: ${by_budget:100,400,400}
    framed: true
    lanes: true
  vocabulary:
    _target_: benchmark.clustering.vocabulary.VocabularySettings
    nodes: ${by_budget:300,3000,10000}
    types: ${by_budget:40,400,600}
    linkage: centroid
    assign: centroid
  pearson: false
  components: 16
  layout: 2.0
classifier:
  _target_: benchmark.methods.graph_clustering.NamedClusters
  clusters: 160
  restarts: ${by_budget:2,10,20}
