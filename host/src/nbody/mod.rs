//! Star clusters.
