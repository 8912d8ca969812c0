name: majority
_target_: benchmark.methods.method.Method
representation: {_target_: benchmark.methods.majority.NoFeatures}
classifier: {_target_: benchmark.methods.majority.Majority}
