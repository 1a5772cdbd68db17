#include "policy/judge/names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	LONGEST_WORD = 32
};

/* These count at the end of a longer word too, as in PGPASSWORD. */
static const char *const secret_endings[] = {
	"token",       "tokens",     "password",   "passwords", "passwd",    "passphrase",
	"secret",      "secrets",    "apikey",	   "apikeys",	"accesskey", "secretkey",
	"masterkey",   "privkey",    "privatekey", "authkey",	"appkey",    "licensekey",
	"storepass",   "keypass",    "sshpass",	   "dbpass",	"passcode",  "credential",
	"credentials", "extraheader"};

/* These count only as the last word, and are doubtful before it. */
static const char last_words[] = "key pass pwd pw pat psk auth authorization creds "
				 "jwt bearer cookie mnemonic pepper sk ak";

static const char doubtful_words[] = "keys salt session private license licence signature webhook "
				     "oauth login cred otp totp seed hmac pin dsn header headers";

/* Before one of the last_words, these make it something else: SORT_KEY, ASK_PASS. */
static const char other_uses[] =
	"sort cache partition primary foreign hash range routing idempotency project prefix "
	"object storage lookup row shard lock gpg pgp hot meta leader bind escape menu host env "
	"site config recipient ask no old always enable disable require skip use with";

static const char public_words[] = "public pub publishable anon sitekey signingkey";

/* As the last word, these say what is being told about the secret. */
static const char describing_words[] =
	"id ids uuid guid sha commit revision rev digest checksum fingerprint nonce etag version "
	"sid arn file files path paths dir directory folder home root location sock socket url uri "
	"endpoint host hostname domain port server addr address registry region bucket name names "
	"user username email owner account issuer audience scope scopes realm provider providers "
	"type kind mode method methods scheme strategy driver backend engine store storage source "
	"format encoding algorithm alg algo cipher hasher policy pattern regex prefix suffix field "
	"param label alias title message text prompt hint command cmd helper program bin "
	"script args jvmargs opts options flags env var variable ttl expiry expiration expires lifetime age "
	"timeout interval duration length size limit count enabled disabled required stdin in "
	"style color theme bindings timeouts environment";

/* The next word, in lower case. Words end at punctuation, digits, and capitals in camelCase. */
static bool word_next(const char **at, char word[LONGEST_WORD + 1])
{
	const char *start = *at, *end;
	size_t length;

	while (*start && !isalpha((unsigned char)*start))
		start++;
	for (end = start; isalpha((unsigned char)*end); end++) {
		if (end == start || !isupper((unsigned char)*end))
			continue;
		if (islower((unsigned char)end[-1]) || islower((unsigned char)end[1]))
			break;
	}
	*at = end;
	/* The end of a long word is what tells. */
	if (end - start > LONGEST_WORD)
		start = end - LONGEST_WORD;
	for (length = 0; start + length < end; length++)
		word[length] = (char)tolower((unsigned char)start[length]);
	word[length] = '\0';
	return length > 0;
}

static bool is_listed(const char *word, const char *list)
{
	const size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
			return true;
	return false;
}

static bool has_secret_ending(const char *word)
{
	const size_t length = strlen(word);

	TABLE_EACH (ending, secret_endings)
		if (length >= strlen(*ending) &&
		    strcmp(word + length - strlen(*ending), *ending) == 0)
			return true;
	return false;
}

bool name_has_word(const char *name, const char *list)
{
	char word[LONGEST_WORD + 1];

	while (word_next(&name, word))
		if (is_listed(word, list))
			return true;
	return false;
}

/* Whether the word, after the one before it, names a secret wherever it stands. */
static bool tells_secret(const char *before, const char *word)
{
	if (has_secret_ending(word))
		return !is_listed(before, "no ask");
	if (is_listed(word, "key keys"))
		return is_listed(before, "api access private secret");
	/* Yarn's npmAuthIdent */
	if (is_listed(word, "ident"))
		return is_listed(before, "auth");
	/* Git's http.extraHeader */
	return is_listed(word, "header") && is_listed(before, "extra");
}

/* Bundler keeps a host's login under that host's name, with "__" for each dot. */
static bool is_bundlers_host(const char *name)
{
	static const char *const others[] = {"BUNDLE_MIRROR*", "BUNDLE_BUILD*", "BUNDLE_GEM__*",
					     "BUNDLE_LOCAL*", NULL};

	return text_after(name, "BUNDLE_") && strstr(name, "__") && !text_matches_any(name, others);
}

enum naming name_weigh(const char *name)
{
	char word[LONGEST_WORD + 1], last[LONGEST_WORD + 1] = "";
	bool is_doubtful = false, is_public = false, ends_secret = false;
	/* Counted from 1. */
	size_t count = 0, secret_at = 0;

	if (text_equal(name, "KEY") || is_bundlers_host(name))
		return NAME_SECRET;
	while (word_next(&name, word)) {
		count++;
		if (tells_secret(last, word))
			secret_at = count;
		ends_secret = is_listed(word, last_words) && !is_listed(last, other_uses);
		is_doubtful |= ends_secret || is_listed(word, doubtful_words);
		is_public |= is_listed(word, public_words);
		memcpy(last, word, sizeof(last));
	}
	if (is_listed(last, describing_words))
		return NAME_PUBLIC;
	if (is_public && !is_listed(last, "secret password"))
		return NAME_PUBLIC;
	/* One word may follow, as in GITHUB_TOKEN_WORK. More make it something else, as a rule. */
	if (secret_at && count <= secret_at + 1)
		return NAME_SECRET;
	/* Scripts have a key for every table and a pat for a pattern, and the shell has PWD. */
	if (ends_secret && (count > 1 || !is_listed(last, "key pat pwd")))
		return NAME_SECRET;
	if (is_doubtful || secret_at)
		return NAME_DOUBTFUL;
	return is_listed(last, "key hash") ? NAME_PUBLIC : NAME_PLAIN;
}
