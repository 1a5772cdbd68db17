#include "platform/translation.h"

#include "base/path.h"
#include "platform/darwin/seatbelt.h"

static void entries_put(struct strings *words, const struct farm *farm,
			const struct farm_entries *entries)
{
	static const char *const kinds[] = {"--directory", "--link", "--clone"};

	LIST_EACH (entry, entries)
		STRINGS_ADD(words, kinds[entry->kind], farm_entry_place(farm, entries, entry),
			    entry->kind == FARM_CLONE ? entry->path : entry->target);
}

/* Only values that name the farm are shown: any other may be a secret. */
static struct strings farm_words(const struct farm *farm)
{
	struct strings words = {0};

	STRINGS_ADD(&words, "--directory", farm->tmp);
	entries_put(&words, farm, &farm->throwaway);
	entries_put(&words, farm, &farm->held);
	STRINGS_ADD(&words, "--chdir", farm->directory, "--setenv", "HOME", farm->home, "--setenv",
		    "TMPDIR", farm->tmp);
	return words;
}

int darwin_translate(struct translation *translation, const struct plan *plan, struct error *error)
{
	struct strings definitions = {0};
	struct seatbelt seatbelt;
	struct farm farm;

	(void)error;
	farm_describe(&farm, plan, path_join(farm_runs(plan), "XXXXXX"));
	seatbelt_compile(&seatbelt, &farm);
	LIST_EACH (parameter, &seatbelt.parameters)
		STRINGS_ADD(&definitions, "-D", *parameter);
	*LIST_ADD(translation) = (struct translation_part){"farm", farm_words(&farm)};
	*LIST_ADD(translation) = (struct translation_part){"parameters", definitions};
	*LIST_ADD(translation) =
		(struct translation_part){"profile", .text = seatbelt.profile.bytes};
	return 0;
}
