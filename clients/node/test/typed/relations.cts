import { idColumn } from '@firn/firn/typeorm';
import { Column, Entity, JoinColumn, JoinTable, ManyToMany, ManyToOne, OneToMany, OneToOne, PrimaryColumn } from 'typeorm';
import { firn } from './firn.cjs';

abstract class Identified {
  @PrimaryColumn(idColumn(firn.snowflake)) id!: string;
}

@Entity()
export class Tag extends Identified {
  @Column({ unique: true }) name!: string;
  @Column({ default: 0 }) uses!: number;
}

@Entity()
export class Customer extends Identified {
  @OneToMany(() => Note, (note) => note.customer, { cascade: true }) notes!: Note[];
  @OneToOne(() => Profile, (profile) => profile.customer, { cascade: true }) profile!: { bio: string };
  @ManyToMany(() => Tag, { cascade: true }) @JoinTable() tags!: Tag[];
}

@Entity()
export class Note extends Identified {
  @Column() text!: string;
  @Column('bigint', { nullable: true }) customerId!: string | null;
  @ManyToOne(() => Customer, (customer) => customer.notes) customer!: Customer;
}

@Entity()
export class Profile {
  @PrimaryColumn('bigint') customerId!: string;
  @Column() bio!: string;
  @OneToOne(() => Customer, (customer) => customer.profile) @JoinColumn() customer!: Customer;
}
