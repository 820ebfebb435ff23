"""Plans, orders, builds and estimates slices. It knows no asset by name."""
