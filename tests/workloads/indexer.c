/* A small search indexer, for pictures: it starts as a loader, execs itself as "indexer", and has
 * named threads that tokenize, sort, compress and wait. Its argument is the rounds of work. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "burn.h"

#define APART __attribute__((noipa)) static

enum {
	TEXT_BYTES = 1 << 20,
	TERMS = 1 << 15
};

static int rounds;

static inline uint32_t mix_bits(uint32_t bits)
{
	bits = (bits ^ bits >> 15) * 0x2c1b3c6d;
	return bits ^ bits >> 12;
}

APART void decode_text(char *text, uint32_t seed)
{
	for (int at = 0; at < TEXT_BYTES; at++) {
		seed = mix_bits(seed + 1);
		text[at] = seed % 6 ? 'a' + seed % 26 : ' ';
	}
}

APART void read_block(char *text)
{
	int fd = open("/dev/zero", O_RDONLY);

	MUST(read(fd, text, TEXT_BYTES) == TEXT_BYTES);
	close(fd);
}

APART char *load_document(uint32_t seed)
{
	char *text =
		mmap(NULL, TEXT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(text != MAP_FAILED);
	read_block(text);
	decode_text(text, seed);
	return text;
}

APART uint32_t hash_term(const char *word, size_t length)
{
	uint32_t hash = 0;

	while (length--)
		hash = mix_bits(hash + *word++);
	return hash;
}

APART void add_posting(uint32_t *postings, const char *word, size_t length)
{
	uint32_t hash = hash_term(word, length);

	postings[hash % TERMS] += hash;
}

APART void tokenize(uint32_t *postings, const char *text)
{
	for (const char *word = text, *end; (end = memchr(word, ' ', text + TEXT_BYTES - word));) {
		add_posting(postings, word, end - word);
		word = end + 1;
	}
}

APART int compare_postings(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) -
	       (*(const uint32_t *)a < *(const uint32_t *)b);
}

APART void sort_postings(uint32_t *postings)
{
	qsort(postings, TERMS / 2, sizeof(*postings), compare_postings);
}

APART void write_segment(const uint32_t *postings)
{
	FILE *file = fopen("/dev/null", "w");

	MUST(file);
	for (int term = 0; term < TERMS; term++)
		fprintf(file, "%d %u\n", term, postings[term]);
	fclose(file);
}

APART void index_document(uint32_t *postings, uint32_t seed)
{
	char *text = load_document(seed);

	tokenize(postings, text);
	sort_postings(postings);
	munmap(text, TEXT_BYTES);
}

APART void wait_for_batch(void)
{
	usleep(60000);
}

APART void *index_worker(void *name)
{
	uint32_t *postings = calloc(TERMS, sizeof(*postings));

	prctl(PR_SET_NAME, name);
	for (int round = 0; round < rounds; round++) {
		index_document(postings, round);
		if (round % 8 == 7)
			wait_for_batch();
	}
	free(postings);
	return NULL;
}

APART void *flush_worker(void *name)
{
	static uint32_t postings[TERMS];

	prctl(PR_SET_NAME, name);
	for (int round = 0; round < rounds / 4; round++) {
		wait_for_batch();
		for (int segment = 0; segment < 6; segment++)
			write_segment(postings);
	}
	return NULL;
}

APART void check_documents(void)
{
	for (int round = 0; round < rounds / 2; round++)
		munmap(load_document(round), TEXT_BYTES);
}

/* Run as "loader ROUNDS PATH-OF-INDEXER", it checks the documents and then becomes the indexer. */
int main(int argc, char **argv)
{
	pthread_t threads[3];

	rounds = atoi(argv[1]);
	if (argc > 2) {
		check_documents();
		MUST(!execl(argv[2], "indexer", argv[1], NULL));
	}
	MUST(!pthread_create(&threads[0], NULL, index_worker, "worker-1"));
	MUST(!pthread_create(&threads[1], NULL, index_worker, "worker-2"));
	MUST(!pthread_create(&threads[2], NULL, flush_worker, "flusher"));
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	prctl(PR_SET_NAME, "verifying");
	check_documents();
	return 0;
}
