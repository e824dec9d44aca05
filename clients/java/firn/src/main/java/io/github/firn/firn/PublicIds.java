package io.github.firn.firn;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/**
 * Turns IDs into texts such as {@code ord_0QxGcEOZZ81eaeAfEXVJDx} and back. The text hides when an ID was made and how
 * many there are. It is no access control. This class needs no server, and threads may share it.
 */
public final class PublicIds {
    private static final String ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final BigInteger BASE = BigInteger.valueOf(ALPHABET.length());
    private static final int DIGITS = 22;
    private static final int BLOCK_BYTES = 16;
    private static final int KEY_BYTES = 32;
    private static final int MAX_KEYS = 16;

    private final String lead;
    private final long prefixHash;
    private final Cipher encrypter;
    private final List<Cipher> decrypters;

    private PublicIds(String prefix, List<byte[]> keys) {
        if (!prefix.matches("[A-Za-z0-9]([A-Za-z0-9_]{0,30}[A-Za-z0-9])?")) {
            throw new FirnException.Invalid(
                "a prefix must be 1 to 32 ASCII letters, digits and inner underscores: \"ord\", not \"ord_\"");
        }
        if (keys.isEmpty() || keys.size() > MAX_KEYS) {
            throw new FirnException.Invalid("public IDs need 1 to " + MAX_KEYS + " keys, not " + keys.size());
        }
        lead = prefix + "_";
        prefixHash = hash(prefix);
        encrypter = cipher(Cipher.ENCRYPT_MODE, keys.get(0));
        decrypters = keys.stream().map(key -> cipher(Cipher.DECRYPT_MODE, key)).toList();
    }

    /**
     * Returns the public IDs of one type. The first key encodes, and all are tried in decoding.
     *
     * @param prefix such as "ord"
     * @param hexKeys 1 to 16 keys of 64 hex digits; a text may list several, with commas or white space between
     */
    public static PublicIds of(String prefix, String... hexKeys) {
        return new PublicIds(prefix, Settings.items(hexKeys).stream().map(PublicIds::parseKey).toList());
    }

    /** Does the same with keys of 32 bytes. */
    public static PublicIds of(String prefix, List<byte[]> keys) {
        return new PublicIds(prefix, keys);
    }

    /** Returns the text of an ID, which must not be negative. */
    public String encode(long id) {
        if (id < 0) {
            throw new FirnException.Invalid("a public ID needs an ID of 0 or more, not " + id);
        }
        byte[] block = ByteBuffer.allocate(BLOCK_BYTES).putLong(id).putLong(prefixHash).array();
        BigInteger number = new BigInteger(1, apply(encrypter, block));
        char[] digits = new char[DIGITS];
        for (int i = DIGITS - 1; i >= 0; i--) {
            BigInteger[] quotientAndDigit = number.divideAndRemainder(BASE);
            number = quotientAndDigit[0];
            digits[i] = ALPHABET.charAt(quotientAndDigit[1].intValue());
        }
        return lead + new String(digits);
    }

    /**
     * Returns the ID of a text.
     *
     * @throws FirnException.Invalid unless {@link #encode} gave exactly this text, with this prefix and one of the keys
     */
    public long decode(String text) {
        byte[] block = blockOf(text);
        for (Cipher decrypter : decrypters) {
            ByteBuffer plain = ByteBuffer.wrap(apply(decrypter, block));
            long id = plain.getLong();
            if (plain.getLong() == prefixHash && id >= 0) {
                return id;
            }
        }
        throw refusal();
    }

    @Override
    public String toString() {
        return "PublicIds[" + lead + "]";
    }

    private byte[] blockOf(String text) {
        if (text == null || text.length() != lead.length() + DIGITS || !text.startsWith(lead)) {
            throw refusal();
        }
        BigInteger number = BigInteger.ZERO;
        for (int i = lead.length(); i < text.length(); i++) {
            int digit = ALPHABET.indexOf(text.charAt(i));
            if (digit < 0) {
                throw refusal();
            }
            number = number.multiply(BASE).add(BigInteger.valueOf(digit));
        }
        if (number.bitLength() > Byte.SIZE * BLOCK_BYTES) {
            throw refusal();
        }
        // A bit above the block keeps its leading zeros.
        return Arrays.copyOfRange(number.setBit(Byte.SIZE * BLOCK_BYTES).toByteArray(), 1, 1 + BLOCK_BYTES);
    }

    private FirnException refusal() {
        return new FirnException.Invalid("the text is not a public ID with the prefix " + lead);
    }

    private static byte[] parseKey(String hex) {
        if (!hex.matches("\\p{XDigit}{64}")) {
            throw new FirnException.Invalid("a key for public IDs must be 64 hex digits, as from openssl rand -hex 32");
        }
        return HexFormat.of().parseHex(hex);
    }

    private static long hash(String prefix) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(prefix.getBytes(StandardCharsets.US_ASCII));
            return ByteBuffer.wrap(digest).getLong();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Cipher cipher(int mode, byte[] key) {
        if (key.length != KEY_BYTES) {
            throw new FirnException.Invalid("a key for public IDs must be " + KEY_BYTES + " bytes, not " + key.length);
        }
        try {
            Cipher cipher = Cipher.getInstance("AES/ECB/NoPadding"); // one block, so there is nothing to chain
            cipher.init(mode, new SecretKeySpec(key, "AES"));
            return cipher;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static byte[] apply(Cipher cipher, byte[] block) {
        synchronized (cipher) {
            return cipher.update(block);
        }
    }
}
