// SPDX-License-Identifier: MIT
/* Nests processes under their parents, and sums each subtree. Nothing here recurses. */
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "view/lines.h"
#include "tally/tally.h"

struct node {
	const struct coretally_owner *owner;
	struct coretally_owner stand_in; /* for a parent that has no row */
	struct node *parent, *first_child, *next_sibling;
	size_t nr_children, nr_unsummed;
	uint64_t subtree_runtime_ns;
	const struct coretally_snapshot *sums; /* while sorting by the printer's order */
	size_t first_sum;
	/* For each core type its own row and the subtree's; then their counts. */
	struct coretally_row rows[];
};

struct node_key {
	int64_t pid;
	uint64_t start_ns;
};

static struct coretally_row *own_row(struct node *node, size_t type)
{
	return &node->rows[2 * type];
}

static struct coretally_row *subtree_row(struct node *node, size_t type)
{
	return &node->rows[2 * type + 1];
}

static struct node *find_node(const struct lines *lines, pid_t pid, uint64_t start_ns)
{
	return table_find(&lines->tree_nodes, &(struct node_key){ pid, start_ns },
			  sizeof(struct node_key));
}

/* Its rows start as those of a task that did not run: truly zero. */
static struct node *add_node(struct lines *lines, const struct coretally_owner *owner,
			     bool copy_owner)
{
	const size_t nr_rows = 2 * lines->summary->nr_core_types,
		     nr_events = lines->summary->nr_events;
	const bool *supported = snapshot_schema(lines->snapshot)->supported;
	struct coretally_count *counts;
	struct node *node;
	bool added;

	node = table_insert(&lines->tree_nodes, &(struct node_key){ owner->pid, owner->start_ns },
			    sizeof(struct node_key), &added);
	if (!node || !added)
		return node;
	node->stand_in = *owner;
	node->owner = copy_owner ? &node->stand_in : owner;
	counts = (struct coretally_count *)(node->rows + nr_rows);
	for (size_t i = 0; i < nr_rows; i++, counts += nr_events) {
		node->rows[i] = (struct coretally_row){ .owner = node->owner,
							.core_type = i / 2,
							.counts = counts };
		for (size_t event = 0; event < nr_events; event++)
			if (!supported[i / 2 * nr_events + event])
				counts[event].status = CORETALLY_UNSUPPORTED;
	}
	return node;
}

static bool is_blank(const struct coretally_row *row)
{
	return !row->runtime_ns && !row->switches && !row->wait_ns;
}

static void add_row(struct coretally_row *sum, const struct coretally_row *row, size_t nr_events)
{
	struct coretally_count *counts = (struct coretally_count *)sum->counts;

	sum->runtime_ns += row->runtime_ns;
	sum->wait_ns += row->wait_ns;
	sum->switches += row->switches;
	sum->moves += row->moves;
	for (size_t i = 0; i < nr_events; i++)
		counts[i] = count_scale(
			&(struct raw_count){ counts[i].raw + row->counts[i].raw,
					     counts[i].enabled_ns + row->counts[i].enabled_ns,
					     counts[i].running_ns + row->counts[i].running_ns },
			counts[i].status != CORETALLY_UNSUPPORTED);
}

static int add_rows(struct lines *lines)
{
	const struct coretally_row *row;

	for (size_t i = 0; (row = coretally_snapshot_row(lines->snapshot, i)); i++) {
		struct node *node = add_node(lines, row->owner, false);

		if (!node)
			return -ENOMEM;
		add_row(own_row(node, row->core_type), row, lines->summary->nr_events);
		add_row(subtree_row(node, row->core_type), row, lines->summary->nr_events);
		node->subtree_runtime_ns += row->runtime_ns;
	}
	return 0;
}

static struct node *find_or_recall_parent(struct lines *lines, const struct coretally_owner *child)
{
	struct coretally_owner parent = {
		.pid = child->ppid, .start_ns = child->parent_start_ns, .uid = (uid_t)-1, .cpu = -1
	};
	struct node *node = find_node(lines, parent.pid, parent.start_ns);
	const struct row_printer *printer = lines->printer;

	if (node || !parent.pid || !printer->find_parent ||
	    !printer->find_parent(&parent, printer->ctx))
		return node;
	parent.comm = table_intern(&lines->strings, parent.comm);
	parent.cgroup = table_intern(&lines->strings, parent.cgroup);
	parent.exe = table_intern(&lines->strings, parent.exe);
	parent.cmdline = table_intern(&lines->strings, parent.cmdline);
	return add_node(lines, &parent, true);
}

/* The walk also reaches the parents that it adds. */
static void link_parents(struct lines *lines)
{
	for (struct node *node = NULL; (node = table_next(&lines->tree_nodes, node));) {
		node->parent = find_or_recall_parent(lines, node->owner);
		if (node->parent)
			node->parent->nr_unsummed = ++node->parent->nr_children;
	}
}

/* Leaves first. Nodes on a cycle, which only damaged history could hold, become roots. */
static void sum_subtrees(struct lines *lines)
{
	struct node *leaf;

	table_for_each(leaf, &lines->tree_nodes) {
		for (struct node *node = leaf;
		     !leaf->nr_children && node->parent && !node->nr_unsummed;
		     node = node->parent) {
			for (size_t type = 0; type < lines->summary->nr_core_types; type++)
				if (!is_blank(subtree_row(node, type)))
					add_row(subtree_row(node->parent, type),
						subtree_row(node, type), lines->summary->nr_events);
			node->parent->subtree_runtime_ns += node->subtree_runtime_ns;
			node->parent->nr_unsummed--;
		}
	}
	table_for_each(leaf, &lines->tree_nodes)
		if (leaf->nr_unsummed)
			leaf->parent = NULL;
}

static int idlest_first(const struct node *a, const struct node *b)
{
	if (a->subtree_runtime_ns != b->subtree_runtime_ns)
		return a->subtree_runtime_ns < b->subtree_runtime_ns ? -1 : 1;
	return b->owner->pid - a->owner->pid;
}

/* The printer compares rows of a snapshot, so this makes one in which each row is a subtree. */
static int snapshot_subtrees(struct lines *lines, struct coretally_snapshot **sums)
{
	const size_t nr_events = lines->summary->nr_events;
	autofree struct raw_count *counts = calloc(nr_events + 1, sizeof(*counts));
	struct tally *tally = tally_new(snapshot_schema(lines->snapshot), CORETALLY_BY_PROCESS);
	int ret = -ENOMEM;
	struct node *node;

	if (counts && tally) {
		table_for_each(node, &lines->tree_nodes) {
			for (size_t type = 0; type < lines->summary->nr_core_types; type++) {
				struct credit credit =
					credit_of_row(subtree_row(node, type), nr_events, counts);

				if (!is_blank(subtree_row(node, type)))
					tally_add(tally, &credit);
			}
		}
		tally_span(tally)->interval_ns = lines->summary->interval_ns;
		ret = tally_snapshot(tally, lines->summary->time_ns, lines->summary->unix_time_ns,
				     sums);
	}
	tally_free(tally);
	return ret;
}

/* Gives each node that will be printed its first row in @sums. */
static void find_sums(struct lines *lines, const struct coretally_snapshot *sums)
{
	for (size_t i = coretally_snapshot_summary(sums)->nr_rows; i-- > 0;) {
		const struct coretally_owner *owner = coretally_snapshot_row(sums, i)->owner;
		struct node *node = find_node(lines, owner->pid, owner->start_ns);

		node->sums = sums;
		node->first_sum = i;
	}
}

static int last_first(const void *left, const void *right, void *ctx)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	const struct row_printer *printer = ctx;
	int order = !b->sums - !a->sums;

	if (a->sums && b->sums)
		order = printer->compare(a->sums, b->first_sum, a->first_sum, printer->ctx);
	return order ?: idlest_first(a, b);
}

/* Chains each node's children, and the roots, in the printer's order of their subtrees. */
static int chain_siblings(struct lines *lines, struct node **first_root)
{
	autofree struct node **order = calloc(lines->tree_nodes.count + 1, sizeof(void *));
	struct coretally_snapshot *sums = NULL;
	struct node *node;
	size_t count = 0;

	if (!order || (lines->printer->compare && snapshot_subtrees(lines, &sums)))
		return -ENOMEM;
	if (sums)
		find_sums(lines, sums);
	table_for_each(node, &lines->tree_nodes)
		order[count++] = node;
	qsort_r(order, count, sizeof(void *), last_first, (void *)lines->printer);
	coretally_snapshot_free(sums);
	for (size_t i = 0; i < count; i++) {
		struct node **first =
			order[i]->parent ? &order[i]->parent->first_child : first_root;

		order[i]->next_sibling = *first;
		*first = order[i];
	}
	return 0;
}

static int add_lines_below(struct lines *lines, struct node *root)
{
	struct node *node;
	size_t depth = 0;
	int ret = 0;

	/* Ancestors that did not run and join no branches would only push everything right. */
	while (root->owner == &root->stand_in && root->first_child &&
	       !root->first_child->next_sibling)
		root = root->first_child;
	for (node = root; !ret;) {
		for (size_t type = 0; !ret && type < lines->summary->nr_core_types; type++)
			if (!is_blank(subtree_row(node, type)))
				ret = lines_add(lines,
						&(struct line){ own_row(node, type),
								subtree_row(node, type), depth });
		if (node->first_child) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; node != root && !node->next_sibling; depth--)
			node = node->parent;
		if (node == root)
			break;
		node = node->next_sibling;
	}
	return ret;
}

int lines_from_tree(struct lines *lines)
{
	struct node *root = NULL;
	int ret;

	lines->tree_nodes.value_size =
		sizeof(struct node) +
		2 * lines->summary->nr_core_types *
			(sizeof(struct coretally_row) +
			 lines->summary->nr_events * sizeof(struct coretally_count));
	ret = add_rows(lines);
	if (ret)
		return ret;
	link_parents(lines);
	sum_subtrees(lines);
	ret = chain_siblings(lines, &root);
	for (; !ret && root; root = root->next_sibling)
		ret = add_lines_below(lines, root);
	return ret;
}
