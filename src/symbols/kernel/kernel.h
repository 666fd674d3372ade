/* Names and files for the recorded kernel and its modules, which need not be the running ones. */
#pragma once

#include "symbols/object.h"

struct kernel_sources;

/* NULL when short of memory. */
struct kernel_sources *kernel_sources_create(void);
/* Accepts NULL. */
void kernel_sources_destroy(struct kernel_sources *sources);
/* The first kernel object tells which kernel was recorded. */
void kernel_sources_note(struct kernel_sources *sources, struct object *kernel);

/* From a file of ELF notes in /sys: those of the kernel, or of a module. Size 0 if none. */
struct build_id kernel_notes_build_id(const char *path);
/* Whether the running kernel is the same build as the recorded one, for all that is known. */
bool kernel_is_running(struct symbols *symbols);
/* Whether the running kernel would not tell this user its addresses. */
bool kernel_addresses_are_hidden(struct symbols *symbols);

/* Sets an object's `names` and `bias` from a kallsyms list. False if none fits. */
MUST_USE bool kernel_load_names(struct object *object);

/* A vmlinux or a .ko file with the recorded build id, or NULL. */
struct elf_file *kernel_find_image(struct object *object);
struct elf_file *kernel_find_module(struct object *object);
/* What makes a recorded address of one in that vmlinux. */
uint64_t kernel_image_bias(struct object *object);
