"""The MLflow store: the only code that knows MLflow."""
