// SPDX-License-Identifier: MIT
#include "history/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "history/mapping.h"

/* Zeroed if there is no such file. Closing a descriptor would give up SQLite's locks. */
static struct stat examine(const struct files *files, enum history_file file)
{
	struct stat status;

	return stat(history_path(files->folder, file).text, &status) ? (struct stat){ 0 } : status;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* It changes when another connection changes the database or empties its log. */
static int64_t read_data_version(struct db *db)
{
	return db_run(db, "PRAGMA data_version");
}

void files_note(struct files *files, struct db *db)
{
	files->data_version = read_data_version(db);
	for (enum history_file file = 0; file < NR_FILES; file++)
		files->known[file] = examine(files, file);
}

/* A file that has been taken away meanwhile is left for files_check() to find. */
void files_note_sizes(struct files *files)
{
	for (enum history_file file = 0; file < NR_FILES; file++) {
		struct stat now = examine(files, file);

		if (is_same(&now, &files->known[file]) &&
		    (file != FILE_INDEX || now.st_size > files->known[file].st_size))
			files->known[file] = now;
	}
}

/* The sqlite3 program may rightly shorten the database or its log, but never the index. */
static bool was_tidied(struct files *files, struct db *db)
{
	int64_t before = files->data_version;

	files->data_version = read_data_version(db);
	return !db_end(db, "read", NULL) && files->data_version != before;
}

/* It lives on in SQLite's descriptor. A checkpoint would save only a part, if a query runs. */
static bool restore_log(const struct files *files, struct db *db)
{
	autoclose int fd = open(history_path(files->folder, FILE_LOG).text,
				O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	sqlite3_file *log = NULL;
	sqlite3_int64 size;
	char chunk[16384];

	sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
	if (fd < 0 || !log || !log->pMethods || log->pMethods->xFileSize(log, &size))
		return false;
	for (sqlite3_int64 done = 0; done < size; done += sizeof(chunk)) {
		int length = (int)MIN(size - done, (sqlite3_int64)sizeof(chunk));

		if (log->pMethods->xRead(log, chunk, length, done) ||
		    write(fd, chunk, (size_t)length) != length)
			return false;
	}
	return true;
}

static void save(const struct files *files, struct db *db, unsigned int gone, unsigned int cut)
{
	if (gone & 1U << FILE_DATABASE) {
		/* The log belongs with the one that was moved, and would damage its successor. */
		if ((cut || db_empty_log(db)) && !(gone & 1U << FILE_LOG))
			unlink(history_path(files->folder, FILE_LOG).text);
	} else if (gone & 1U << FILE_LOG && !restore_log(files, db) && !cut) {
		unlink(history_path(files->folder, FILE_LOG).text);
		db_empty_log(db);
	}
}

int files_check(struct files *files, struct db *db, struct coretally_error *err)
{
	unsigned int gone = 0, cut = mapping_is_stale() << FILE_INDEX;

	for (enum history_file file = 0; file < NR_FILES; file++) {
		struct stat now = examine(files, file);

		if (!is_same(&now, &files->known[file]))
			gone |= 1U << file;
		else if (now.st_size < files->known[file].st_size)
			cut |= 1U << file;
	}
	if (!gone && !(cut & 1U << FILE_INDEX) && (was_tidied(files, db) || !cut)) {
		files_note_sizes(files);
		return 0;
	}
	save(files, db, gone, cut);
	mapping_invalidate();
	return error_set(err, ESTALE, "%s was %s while in use",
			 history_path(files->folder, ffs((int)(cut ?: gone)) - 1).text,
			 cut ? "cut" : "removed or replaced");
}

bool files_are_untouched(const struct files *files)
{
	const struct stat now = examine(files, FILE_DATABASE),
			  *known = &files->known[FILE_DATABASE];

	return is_same(&now, known) && now.st_ctim.tv_sec == known->st_ctim.tv_sec &&
	       now.st_ctim.tv_nsec == known->st_ctim.tv_nsec;
}
