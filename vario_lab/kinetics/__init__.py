"""CausalKinetiX: rate laws that hold in every experiment."""
