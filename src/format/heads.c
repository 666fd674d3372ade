#include "format/heads.h"

/* So that memory does not follow the size of the input. Later chunks are read twice. */
#define STORE_SIZE (32 * MIB)
/* Touching new memory costs about three times as much as reading from the page cache. */
#define LEAST_SAVING 3

void head_store_init(struct head_store *store)
{
	/* Not on huge pages: it is passed over once, and a virtual machine is slow to give those.
	 */
	*store = (struct head_store){ malloc(STORE_SIZE) };
}

bool head_store_has_room(const struct head_store *store)
{
	return store->bytes && store->used < STORE_SIZE;
}

void head_store_deinit(struct head_store *store)
{
	free(TAKE(store->bytes));
}

static const struct kept_heads *keep(const struct head_packer *packer, const struct schema *schema,
				     size_t chunk_size, struct head_store *store)
{
	size_t heads_size = packer->heads.count * sizeof(struct packed_head);
	size_t runs_size = packer->runs.count * sizeof(struct head_run);
	size_t size = ALIGN_UP(heads_size + runs_size + sizeof(struct kept_heads), 8);

	if (packer->has_failed || !heads_size || size > chunk_size / LEAST_SAVING)
		return NULL;
	size_t start = atomic_fetch_add(&store->used, size);

	if (start + size > STORE_SIZE)
		return NULL;
	char *room = store->bytes + start;
	struct kept_heads *kept = (void *)(room + heads_size + runs_size);

	*kept = (struct kept_heads){
		memcpy(room, packer->heads.items, heads_size),
		packer->heads.count,
		memcpy(room + heads_size, packer->runs.items, runs_size),
		packer->runs.count,
		schema->events.count,
	};
	return kept;
}

const struct kept_heads *head_packer_finish(struct head_packer *packer, const struct schema *schema,
					    size_t size, struct head_store *store)
{
	const struct kept_heads *kept = keep(packer, schema, size, store);

	packer->heads.count = packer->runs.count = 0;
	packer->has_failed = false;
	return kept;
}

void head_packer_deinit(struct head_packer *packer)
{
	vector_deinit(&packer->heads);
	vector_deinit(&packer->runs);
}
