"""One shortest path by NetworkX."""

import networkx

print(networkx.shortest_path(networkx.path_graph(5), 0, 4))
