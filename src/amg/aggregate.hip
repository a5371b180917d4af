/* The independent set grows in synchronous rounds, in which a node becomes a root if its priority is the highest
   among the undecided ones in reach (Bell, Dalton and Olson, 2012). The squared graph is never formed. A node only ever
   reads its neighbours, so an edge between ranks need not go both ways. */
#include "amg/aggregate.hpp"

#include "amg/galerkin.hpp"
#include "amg/scramble.hpp"

namespace hm
{
namespace
{
/* Between these, the state of an undecided node is its priority. Two with the same may both become roots. */
constexpr uint32_t no_root = 0, root = UINT32_MAX;
constexpr int64_t no_aggregate = -1;
/* Counting the links to each aggregate costs the square of a node's degree. */
constexpr int32_t most_links_counted = 64;

struct Rule {
  int distance;
  bool by_degree, no_singletons, keeps_isolated;
};

/* By column of the graph, the global number of each node's aggregate. */
struct Labels {
  int64_t *of_node;
  int64_t first;
  int32_t owned;
};

hm_status set_priorities(hm_csr g, Numbering nodes, Rule rule, uint32_t *state)
{
  return for_each(
      "priorities", g.rows, HM_LAMBDA(int32_t i) {
        const int32_t degree = g.start[i + 1] - g.start[i];
        uint32_t priority = scramble(nodes.global(i));
        if (rule.by_degree) priority = (uint32_t)(255 - smaller(degree, 255)) << 24 | priority >> 8;
        state[i] = smaller(larger(priority, no_root + 1), root - 1);

        const bool isolated = degree == 0 || (degree == 1 && g.column[g.start[i]] == i);
        if (isolated) state[i] = rule.keeps_isolated ? root : no_root;
      });
}

HM_DEVICE uint32_t highest_around(const hm_csr &g, int32_t i, const uint32_t *values)
{
  uint32_t highest = values[i];
  for (int32_t p = g.start[i]; p < g.start[i + 1]; p++) highest = larger(highest, values[g.column[p]]);
  return highest;
}

hm_status choose_roots(hm_ranks *ranks, const BlockPattern &graph, int distance, uint32_t *state)
{
  HM_ARENA(arena);
  const hm_csr g = graph.csr;
  uint32_t *nearby; /* the highest state within one edge; it is final once it is no priority */
  HM_TRY(HM_TEMPORARY(&arena, g.columns, &nearby));
  HM_TRY(hm_set_bytes(nearby, 1, (size_t)g.columns * sizeof *nearby));

  for (int64_t undecided = 1, before; undecided;) {
    HM_TRY(graph.columns.fetch_ghosts(ranks, state));
    HM_TRY(for_each(
        "highest neighbours", g.rows, HM_LAMBDA(int32_t i) {
          if (nearby[i] != root && nearby[i] != no_root) nearby[i] = highest_around(g, i, state);
        }));
    if (distance > 1) HM_TRY(graph.columns.fetch_ghosts(ranks, nearby));

    Tally<1> left;
    HM_TRY(tally(
        "new roots", g.rows, &left, HM_LAMBDA(int32_t i, Tally<1> & t) {
          if (state[i] == root || state[i] == no_root) return;

          const uint32_t highest = distance > 1 ? highest_around(g, i, nearby) : nearby[i];
          if (highest == root) state[i] = no_root;
          else if (highest == state[i]) state[i] = root;
          else t.sum[0]++;
        }));
    HM_TRY(sum_over_ranks(ranks, (int64_t)left.sum[0], &before, &undecided));
  }
  return graph.columns.fetch_ghosts(ranks, state);
}

hm_status number_roots(hm_ranks *ranks, const BlockPattern &graph, const uint32_t *state, Labels *labels)
{
  HM_ARENA(arena);
  int32_t *roots;
  int64_t all;
  HM_TRY(HM_TEMPORARY(&arena, graph.csr.rows, &roots));
  HM_TRY(select_if(
      "roots", graph.csr.rows, roots, &labels->owned, HM_LAMBDA(int32_t i) { return state[i] == root; }));
  HM_TRY(sum_over_ranks(ranks, labels->owned, &labels->first, &all));

  const Labels l = *labels;
  HM_TRY(hm_set_bytes(l.of_node, 0xff, (size_t)graph.csr.rows * sizeof *l.of_node));
  HM_TRY(for_each(
      "numbers of roots", l.owned, HM_LAMBDA(int32_t r) { l.of_node[roots[r]] = l.first + r; }));
  return graph.columns.fetch_ghosts(ranks, l.of_node);
}

/* The neighbouring aggregate with the most links to the node. Ties go the same way for all nodes. */
HM_DEVICE int64_t best_neighbour(const hm_csr &g, int32_t i, const int64_t *label)
{
  const int32_t begin = g.start[i], end = g.start[i + 1];
  int64_t best = no_aggregate;
  uint64_t best_score = 0;
  for (int32_t p = begin; p < end; p++) {
    const int64_t candidate = label[g.column[p]];
    if (candidate == no_aggregate || candidate == best) continue;

    uint64_t links = 1;
    for (int32_t q = p + 1; end - begin <= most_links_counted && q < end; q++) links += label[g.column[q]] == candidate;
    const uint64_t score = links << 32 | scramble(candidate);
    if (score <= best_score) continue;
    best = candidate;
    best_score = score;
  }
  return best;
}

/* Each step takes the aggregates one edge further. */
hm_status grow(hm_ranks *ranks, const BlockPattern &graph, int steps, int64_t *label)
{
  HM_ARENA(arena);
  const hm_csr g = graph.csr;
  int64_t *before;
  HM_TRY(HM_TEMPORARY(&arena, g.columns, &before));

  for (int step = 0; step < steps; step++) {
    HM_TRY(hm_copy(before, label, (size_t)g.columns * sizeof *label));
    HM_TRY(for_each(
        "members of aggregates", g.rows, HM_LAMBDA(int32_t i) {
          if (before[i] == no_aggregate) label[i] = best_neighbour(g, i, before);
        }));
    HM_TRY(graph.columns.fetch_ghosts(ranks, label));
  }
  return HM_OK;
}

/* The roots that stay go to `kept`. One resigns only for a neighbour whose own root is sure to stay. */
hm_status dismiss_lone_roots(hm_csr g, const uint32_t *state, const int64_t *label, uint32_t *kept)
{
  return for_each(
      "lone roots", g.rows, HM_LAMBDA(int32_t i) {
        bool followed = false, can_join = false;
        for (int32_t p = g.start[i]; state[i] == root && p < g.start[i + 1]; p++) {
          const int32_t j = g.column[p];
          followed |= j != i && label[j] == label[i];
          can_join |= state[j] != root && label[j] != no_aggregate;
        }
        kept[i] = can_join && !followed ? no_root : state[i];
      });
}

/* After the roots have been numbered anew, each follower gets the new number of the root that it had. */
hm_status follow_roots(hm_ranks *ranks, const BlockPattern &graph, const uint32_t *state, const int64_t *old_label,
                       int64_t *label)
{
  const hm_csr g = graph.csr;
  HM_TRY(for_each(
      "followers of roots", g.rows, HM_LAMBDA(int32_t i) {
        for (int32_t p = g.start[i]; state[i] != root && p < g.start[i + 1]; p++)
          if (state[g.column[p]] == root && old_label[g.column[p]] == old_label[i]) label[i] = label[g.column[p]];
      }));
  return graph.columns.fetch_ghosts(ranks, label);
}

hm_status label_nodes(hm_ranks *ranks, const BlockPattern &graph, Rule rule, Labels *labels)
{
  HM_ARENA(arena);
  uint32_t *state, *kept;
  HM_TRY(HM_TEMPORARY(&arena, graph.csr.columns, &state));
  HM_TRY(set_priorities(graph.csr, graph.columns.numbering, rule, state));
  HM_TRY(choose_roots(ranks, graph, rule.distance, state));
  HM_TRY(number_roots(ranks, graph, state, labels));
  HM_TRY(grow(ranks, graph, rule.distance, labels->of_node));
  if (!rule.no_singletons || rule.distance > 1) return HM_OK; /* at distance two, all of a root's neighbours join it */

  HM_TRY(HM_TEMPORARY(&arena, graph.csr.rows, &kept));
  HM_TRY(dismiss_lone_roots(graph.csr, state, labels->of_node, kept));

  int64_t *old_label;
  HM_TRY(HM_TEMPORARY(&arena, graph.csr.columns, &old_label));
  HM_TRY(hm_copy(old_label, labels->of_node, (size_t)graph.csr.columns * sizeof *old_label));
  HM_TRY(number_roots(ranks, graph, kept, labels));
  HM_TRY(follow_roots(ranks, graph, state, old_label, labels->of_node));
  return grow(ranks, graph, 2, labels->of_node);
}

hm_status membership_of(hm_ranks *ranks, int32_t nodes, Labels labels, BlockPattern *membership)
{
  const int64_t *label = labels.of_node;
  HM_TRY(membership->columns.find_ghosts(ranks, labels.first, labels.owned, nodes, label));
  HM_TRY(pattern_of_lengths(
      nodes, membership->columns.count(), membership,
      HM_LAMBDA(int32_t i) { return (int32_t)(label[i] != no_aggregate); }));

  const hm_csr m = membership->csr;
  const Numbering aggregates = membership->columns.numbering;
  return for_each(
      "aggregates of nodes", nodes, HM_LAMBDA(int32_t i) {
        if (label[i] != no_aggregate) m.column[m.start[i]] = aggregates.local(label[i]);
      });
}

/* Aggregates the graph of the aggregates, and gives the nodes the labels of that. */
hm_status aggregate_again(hm_ranks *ranks, const BlockPattern &graph, const BlockPattern &membership, Labels *labels)
{
  HM_ARENA(arena);
  Galerkin coarse;
  Labels coarse_labels;
  HM_TRY(plan_galerkin(ranks, graph, membership, &coarse));
  HM_TRY(HM_TEMPORARY(&arena, coarse.result.csr.columns, &coarse_labels.of_node));
  HM_TRY(label_nodes(ranks, coarse.result, {1, false, false, true}, &coarse_labels));

  int64_t *of_aggregate, *label = labels->of_node;
  const hm_csr m = membership.csr;
  HM_TRY(HM_TEMPORARY(&arena, m.columns, &of_aggregate));
  HM_TRY(hm_copy(of_aggregate, coarse_labels.of_node, (size_t)coarse.result.csr.rows * sizeof *label));
  HM_TRY(membership.columns.fetch_ghosts(ranks, of_aggregate));

  *labels = {label, coarse_labels.first, coarse_labels.owned};
  return for_each_entry(
      "joined aggregates", m, 1, HM_LAMBDA(int32_t i, int32_t p, int) { label[i] = of_aggregate[m.column[p]]; });
}
} // namespace

hm_status find_aggregates(hm_ranks *ranks, const BlockPattern &graph, const hm_amg_settings &settings,
                          bool no_singletons, BlockPattern *membership)
{
  HM_ARENA(arena);
  Labels labels;
  HM_TRY(HM_TEMPORARY(&arena, graph.csr.columns, &labels.of_node));
  HM_TRY(label_nodes(ranks, graph, {settings.distance, settings.by_degree, no_singletons, false}, &labels));
  HM_TRY(membership_of(ranks, graph.csr.rows, labels, membership));

  for (int pass = 1; pass < settings.passes; pass++) {
    HM_TRY(aggregate_again(ranks, graph, *membership, &labels));
    HM_TRY(membership_of(ranks, graph.csr.rows, labels, membership));
  }
  return HM_OK;
}
} // namespace hm
