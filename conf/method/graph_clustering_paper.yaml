# The paper's text: 1-sigma objects, Pearson's distance throughout, the nearest node's type, one k-means.
name: graph_clustering_paper
_target_: benchmark.methods.method.Method
representation:
  _target_: benchmark.methods.graph_clustering.PatchHistograms
  patches:
    _target_: benchmark.methods.galaxy_patches.GalaxyPatches
    side: 16
    threshold: 1.0
    max_patches: ${by_budget:100,400,400}
    framed: false
    lanes: false
  vocabulary:
    _target_: benchmark.clustering.vocabulary.VocabularySettings
    nodes: ${by_budget:300,3000,20000}  # the paper has 200,000, for a survey
    types: ${by_budget:40,400,1500}
    linkage: average
    assign: node
  pearson: true
  components: 0
  layout: 0.0
classifier:
  _target_: benchmark.methods.graph_clustering.NamedClusters
  clusters: 160
  restarts: 1
