#include "symbols/elf/view.h"

#include "base/cursor.h"
#include "base/text.h"
#include "base/workers.h"
#include "symbols/elf/expand.h"

#define PAGE (4 * KIB)
/* ELFCOMPRESS_ZSTD, which glibc names since 2.37. */
#define COMPRESSED_BY_ZSTD 2

static bool read_compression_header(const struct elf_file *file, const struct elf_section *section,
				    struct cursor *cursor, enum packing *packing, uint64_t *size)
{
	if (!(section->flags & SHF_COMPRESSED)) {
		const void *magic = cursor_bytes(cursor, 4);

		cursor->swap = !HOST_IS_BIG_ENDIAN;
		*packing = PACKING_ZLIB;
		*size = cursor_u64(cursor);
		return !cursor->failed && !memcmp(magic, "ZLIB", 4);
	}
	uint32_t type = cursor_u32(cursor);

	if (file->is_64_bit) {
		cursor_u32(cursor);
		*size = cursor_u64(cursor);
		cursor_u64(cursor);
	} else {
		*size = cursor_u32(cursor);
		cursor_u32(cursor);
	}
	*packing = type == COMPRESSED_BY_ZSTD ? PACKING_ZSTD : PACKING_ZLIB;
	return !cursor->failed && (type == ELFCOMPRESS_ZLIB || type == COMPRESSED_BY_ZSTD);
}

static void open_compressed(struct elf_view *view, const struct elf_section *section)
{
	size_t packed_size = (size_t)section->size;
	AUTO_FREE uint8_t *packed = malloc(packed_size);
	enum packing packing;
	uint64_t size;

	if (!packed || !elf_file_read(view->file, section->offset, packed, packed_size))
		return;
	struct cursor cursor = cursor_over(packed, packed_size, view->file->swap);

	if (!read_compression_header(view->file, section, &cursor, &packing, &size))
		return;
	view->bytes = expand_exactly(packing, cursor.at, cursor_left(&cursor), size);
	view->size = (size_t)size;
}

static void open_plain(struct elf_view *view, const struct elf_section *section)
{
	view->size = (size_t)section->size;
	view->present = calloc(view->size / PAGE + 1, sizeof(*view->present));
	view->bytes = view->present ? malloc(view->size + 1) : NULL;
	if (view->bytes)
		view->bytes[view->size] = '\0';
}

static void open_view(struct elf_view *view, struct elf_file *file,
		      const struct elf_section *section)
{
	view->file = file;
	view->file_offset = section->offset;
	if (section->type == SHT_NOBITS || !section->size || section->offset > file->size ||
	    section->size > file->size - section->offset || section->size > SIZE_MAX / 2)
		return;
	if ((section->flags & SHF_COMPRESSED) || text_starts_with(section->name, ".zdebug_"))
		open_compressed(view, section);
	else
		open_plain(view, section);
}

struct elf_view *elf_file_view(struct elf_file *file, const struct elf_section *section)
{
	if (!section)
		return NULL;
	struct elf_view *view = &file->views[section - file->sections];

	if (once_begin(&view->once)) {
		open_view(view, file, section);
		once_end(&view->once);
	}
	return view->bytes ? view : NULL;
}

static bool is_present(const struct elf_view *view, size_t page)
{
	return atomic_load_explicit(&view->present[page], memory_order_acquire);
}

/* Reads each run of missing pages in one call. */
static bool read_pages(struct elf_view *view, size_t page, size_t end)
{
	LOCKED(&view->reading);

	while (page < end) {
		size_t first = page;

		while (page < end && !is_present(view, page))
			page++;
		if (page == first) {
			page++;
			continue;
		}
		if (!elf_file_read(view->file, view->file_offset + first * PAGE,
				   view->bytes + first * PAGE,
				   MIN(page * PAGE, view->size) - first * PAGE))
			return false;
		for (; first < page; first++)
			atomic_store_explicit(&view->present[first], true, memory_order_release);
	}
	return true;
}

const uint8_t *elf_view_bytes(struct elf_view *view, uint64_t offset, uint64_t size)
{
	if (!view || offset > view->size || size > view->size - offset)
		return NULL;
	size_t end = (size_t)(offset + size + PAGE - 1) / PAGE;

	for (size_t page = (size_t)offset / PAGE; view->present && page < end; page++)
		if (!is_present(view, page))
			return read_pages(view, page, end) ? view->bytes + offset : NULL;
	return view->bytes + offset;
}

const char *elf_view_string(struct elf_view *view, uint64_t offset)
{
	if (!view || offset >= view->size)
		return NULL;
	for (size_t at = (size_t)offset; view->present && at < view->size;) {
		size_t length = MIN(PAGE - at % PAGE, view->size - at);
		const uint8_t *bytes = elf_view_bytes(view, at, length);

		if (!bytes)
			return NULL;
		if (memchr(bytes, '\0', length))
			break;
		at += length;
	}
	return (const char *)view->bytes + offset;
}

struct elf_bytes elf_file_contents(struct elf_file *file, const struct elf_section *section)
{
	struct elf_view *view = elf_file_view(file, section);
	const uint8_t *bytes = view ? elf_view_bytes(view, 0, view->size) : NULL;

	return bytes ? (struct elf_bytes){ bytes, view->size } : (struct elf_bytes){ 0 };
}

void elf_view_deinit(struct elf_view *view)
{
	free(view->bytes);
	free((void *)view->present);
}
